;;; What every rule file can count on. docs/reference/rules.md describes it.

(defmodule MAIN (export ?ALL))

(defclass NODE (is-a USER)
  (slot node-index (visibility public) (type INTEGER) (default-dynamic (veto-next-index)))
  (slot label (visibility public) (type STRING))
  (slot kind (visibility public) (type SYMBOL))
  (slot asset (visibility public) (type SYMBOL))
  (slot parent (visibility public) (type INSTANCE-NAME))
  (multislot children (visibility public) (type INSTANCE-NAME))
  (slot x (visibility public) (type NUMBER) (default 0.0))
  (slot y (visibility public) (type NUMBER) (default 0.0))
  (slot z (visibility public) (type NUMBER) (default 0.0))
  (slot xrot (visibility public) (type NUMBER) (default 0.0))
  (slot yrot (visibility public) (type NUMBER) (default 0.0))
  (slot zrot (visibility public) (type NUMBER) (default 0.0)))

(defclass ZONE (is-a NODE))

(defclass GOAL (is-a NODE))

(defclass ROBOT (is-a NODE)
  (slot speed (visibility public) (type NUMBER) (default 0.0))
  (slot battery (visibility public) (type NUMBER) (default 100.0))
  (slot stopped (visibility public) (type SYMBOL) (default FALSE))
  (slot driver (visibility public) (type STRING)))

(defclass HEAD (is-a NODE)
  (slot person (visibility public) (type STRING))
  (slot in-vr (visibility public) (type SYMBOL) (default FALSE)))

(defclass HAND (is-a NODE)
  (slot person (visibility public) (type STRING))
  (slot side (visibility public) (type SYMBOL)))

(defclass SEEN-PERSON (is-a NODE)
  (slot speed (visibility public) (type NUMBER) (default 0.0)))

(defclass CLOCK (is-a USER)
  (slot time (type FLOAT))
  (slot seconds (type INTEGER)))

(definstances veto-clock (CLOCK of CLOCK))

;;; modify-instance skips the handlers, so a rule is the only thing that notices every write.
(defrule MAIN::veto-watch
  (declare (salience 10000) (auto-focus TRUE))
  (object (is-a NODE) (name ?name) (node-index ?index) (parent ?parent)
          (x ?x) (y ?y) (z ?z) (xrot ?xrot) (yrot ?yrot) (zrot ?zrot))
  =>
  (veto-moved ?index ?name ?parent ?x ?y ?z ?xrot ?yrot ?zrot))

(defrule MAIN::veto-watch-children
  (declare (salience 10000) (auto-focus TRUE))
  (object (is-a NODE) (name ?name) (children $?children&:(> (length$ ?children) 0)))
  =>
  (foreach ?child ?children
    (if (and (instance-existp ?child) (neq (send ?child get-parent) ?name))
     then (modify-instance ?child (parent ?name)))))

(deffunction veto-instance (?name)
  (if (instance-existp ?name) then (instance-address ?name) else FALSE))

(deffunction veto-node (?node)
  (if (instancep ?node) then ?node else (veto-find ?node)))

(deffunction distance (?one ?other)
  (bind ?one (veto-node ?one))
  (bind ?other (veto-node ?other))
  (sqrt (+ (** (- (send ?one get-x) (send ?other get-x)) 2)
           (** (- (send ?one get-y) (send ?other get-y)) 2)
           (** (- (send ?one get-z) (send ?other get-z)) 2))))
