"""The calibration that is timed: the equations of a volatile filament, its drive and its start."""

EQUATIONS = """\
input v V
output I A
param tau = {tau} s
param V0 = {V0} V
param G = {G} S
state x = 0
x' = (sinh(abs(v)/V0)*(1 - x) - x)/tau
I = G*x*v
"""
TRUE_VALUES = {"tau": 0.1, "V0": 0.5, "G": 1e-4}
START_VALUES = {"tau": 0.3, "V0": 1.5, "G": 3e-5}
WAVEFORM = "sine:0.8,0.7,7 + sine:0.5,3.1"
SAMPLE_INTERVAL = 0.005
NOISE_FRACTION = 0.005
