"""The inputs for timing each physics model: minimum (V), maximum (V) and time step (s).

Each time step needs only one substep in dynode, so both implementations do the same arithmetic.
"""

INPUT_SETTINGS = {
    "memcapacitor": (-0.2, 0.2, 0.02),
    "wox": (0.8, 1.8, 0.01),
    "alamethicin": (0.1, 0.16, 0.005),
    "threshold": (-2.0, 2.0, 0.0005),
    "sefet": (0.0, 3.0, 0.1),
    "pedot": (-5.0, 5.0, 0.008),
    "colloid": (-5.0, 5.0, 0.1),
}
STEP_COUNT = 2000
