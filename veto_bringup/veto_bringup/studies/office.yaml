# The exploration task's lab.
version: 1
world:
  map: ../worlds/office.map
robots:
  rosie: {model: patrolbot, driver: aria, port: sim}
