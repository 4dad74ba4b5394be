# The lab that `veto demo --3d` runs. Ahead of piper stands a table, whose top no laser sees.
# Neither it nor the posters are on the map.
version: 1
world:
  map: office.map
  tables: [[5.6, 6.1, 6.5, 7.9]]
  people: 3
  posters:
    ROBOT LAB: [19.9, 6.3]
    OPEN DAY: [19.9, 9.7]
    TEA AT 4: [5.1, 12.1]
    FIRE DRILL: [8.7, 12.1]
    MIND THE ROBOT: [10.1, 5.7]
    QUIET PLEASE: [13.05, 5.7]
    BOOK CLUB: [15.5, 5.7]
    NO RUNNING: [10.1, 10.3]
    PIZZA FRIDAY: [13.05, 10.3]
robots:
  piper: {model: peoplebot, driver: aria, port: sim, start: [3.4, 7.0, 0.0]}
  rosie: {model: patrolbot, driver: aria, port: sim, start: [3.6, 4.8, 0.0]}
reconstruction:
  cameras: {piper: stereo, rosie: depth}
viewer: {host: 127.0.0.1, port: 8443}
