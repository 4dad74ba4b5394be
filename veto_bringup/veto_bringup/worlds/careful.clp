;;; Slows any robot that is near a person. The limit lapses after two seconds, so the clock is one
;;; of the patterns: it renews the limit while nobody moves.

(defglobal ?*near* = 2.0)

(defrule slow-near-a-person
  (object (is-a ROBOT) (name ?robot) (x ?robot-x) (y ?robot-y))
  (object (is-a HEAD) (person ?person) (x ?x) (y ?y) (z ?z&:(< ?z 2.1)))
  (test (< (+ (** (- ?x ?robot-x) 2) (** (- ?y ?robot-y) 2)) (** ?*near* 2)))
  (object (is-a CLOCK) (seconds ?))
  =>
  (slow-robot ?robot 0.2 2 (str-cat ?person " is near")))
