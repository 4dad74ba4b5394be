"""Compiles every numba kernel into its cache: python -m veto_bringup.warm_up"""

from veto_sim import warm_up as sim

if __name__ == "__main__":
    sim.warm_up()
