# The navigation task's lab. The map's boxes are solid; the hazard zones are only stains on the floor.
version: 1
world:
  map: maze.map
  hazard:
    Spill 1: [[2.6, 5.1], [3.6, 5.1], [3.6, 5.9], [2.6, 5.9]]
    Spill 2: [[0.1, 9.2], [0.9, 9.2], [0.9, 10.2], [0.1, 10.2]]
    Spill 3: [[4.0, 7.1], [5.0, 7.1], [5.0, 7.9], [4.0, 7.9]]
    Spill 4: [[7.1, 8.6], [7.9, 8.6], [7.9, 9.6], [7.1, 9.6]]
    Spill 5: [[13.1, 10.0], [13.9, 10.0], [13.9, 11.0], [13.1, 11.0]]
    Spill 6: [[16.1, 8.6], [16.9, 8.6], [16.9, 9.6], [16.1, 9.6]]
    Spill 7: [[9.0, 0.1], [10.0, 0.1], [10.0, 0.9], [9.0, 0.9]]
    Spill 8: [[12.5, 6.1], [13.5, 6.1], [13.5, 6.9], [12.5, 6.9]]
robots:
  rosie: {model: patrolbot, driver: aria, port: sim}
