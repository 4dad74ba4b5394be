;;; Two rabbits, after Mark Engelberg's "Using CLIPS to Represent Knowledge in a VR Simulation".
;;; Carry the carrot up to the white one (in the editor, or by grabbing it in VR), or reach for the
;;; shy one.

(defclass RABBIT (is-a NODE)
  (slot personality (default plain))
  (slot startled (default FALSE)))

;;; An instance with an asset is added to the scene, unless the scene has a node of its name.
(definstances warren
  (RABBIT of RABBIT (asset rabbit) (x 6.2) (y 5.9) (zrot 180.0))
  (SHY-RABBIT of RABBIT (asset rabbit) (personality shy) (x 5.6) (y 3.6) (zrot 180.0))
  (CARROT of NODE (asset carrot) (x 5.0) (y 5.9)))

(defrule the-carrot-is-blue
  (object (name [CARROT]) (kind object))
  =>
  (change-color [CARROT] 0.15 0.35 1.0))

(defrule rabbit-flees-the-blue-carrot
  (object (name [RABBIT]) (x ?x) (y ?y))
  (object (name [CARROT]) (x ?carrot-x) (y ?carrot-y))
  (test (< (+ (** (- ?x ?carrot-x) 2) (** (- ?y ?carrot-y) 2)) (** 0.6 2)))
  =>
  (bind ?away (atan2 (- ?y ?carrot-y) (+ (- ?x ?carrot-x) 0.001)))
  (play-sound 1 [RABBIT])
  (modify-instance [RABBIT]
    (x (+ ?x (* 0.9 (cos ?away))))
    (y (+ ?y (* 0.9 (sin ?away))))
    (zrot (rad-deg ?away))))

(defrule shy-rabbit-blushes-or-hides
  ?rabbit <- (object (is-a RABBIT) (personality shy) (startled FALSE) (x ?) (y ?) (z ?))
  ?hand <- (object (is-a HAND) (x ?) (y ?) (z ?))
  =>
  (if (< (distance ?rabbit ?hand) 1.2) then
    (send ?rabbit put-startled (send [CLOCK] get-seconds))
    (play-sound 2 ?rabbit)
    (if (evenp (random)) then (change-color ?rabbit 1.0 0.3 0.35) else (make-invisible ?rabbit))))

(defrule shy-rabbit-recovers
  ?rabbit <- (object (is-a RABBIT) (startled ?since&~FALSE))
  (object (is-a CLOCK) (seconds ?now&:(> ?now (+ ?since 3))))
  =>
  (restore-color ?rabbit)
  (make-visible ?rabbit)
  (send ?rabbit put-startled FALSE))
