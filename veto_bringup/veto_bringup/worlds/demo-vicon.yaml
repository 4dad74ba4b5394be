# The lab that `veto demo --vicon` runs: the demo, with simulated motion capture in the lobby.
version: 1
world:
  map: office.map
robots:
  rosie: {model: patrolbot, driver: aria, port: sim}
  piper: {model: peoplebot, driver: aria, port: sim}
vicon:
  host: sim
  origin: [5.6, 5.6, 0.5]
  robots: {rosie: Rosie}
  props: {Parcel: Parcel}
  people: {Walker: {}}
viewer: {host: 127.0.0.1, port: 8443}
