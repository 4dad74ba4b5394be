"""An agent's input and output links, whatever language the agent is in."""
