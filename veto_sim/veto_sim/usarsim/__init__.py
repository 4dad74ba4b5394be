"""USARSim's GameBots protocol: clients spawn robots, drive them and read their sensors."""
