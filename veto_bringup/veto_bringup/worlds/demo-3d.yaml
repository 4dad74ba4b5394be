# The lab that `veto demo --3d` runs. Ahead of piper stands a table, whose top no laser sees.
version: 1
world:
  map: office.map
  tables: [[5.6, 6.1, 6.5, 7.9]]
robots:
  piper: {model: peoplebot, driver: aria, port: sim, start: [3.4, 7.0, 0.0]}
  rosie: {model: patrolbot, driver: aria, port: sim, start: [3.6, 4.8, 0.0]}
reconstruction:
  cameras: {piper: stereo, rosie: depth}
viewer: {host: 127.0.0.1, port: 8443}
