summary dynamic memdiode: a diode pair whose parameters follow a switching state
source Aguirre, Sune and Miranda 2022, Micromachines 13(2), 330; values from the first author's subcircuit
input v V
output I A
terminals two-terminal
typical 1.5 V, 0.3 s, 20 mA

param I0_off = 38.9e-6 A, transcribed       # current scale at x = 0
param I0_on = 4.74e-3 A, transcribed        # current scale at x = 1
param A_off = 2.95 1/V, transcribed         # steepness of the current at x = 0
param A_on = 2.54 1/V, transcribed          # steepness of the current at x = 1
param beta = 0.5, transcribed, below 1      # fraction of the steepness in the forward direction
param eta_s = 18.9 1/V, transcribed         # steepness of the set rate
param Vs = 0.898 V, transcribed             # voltage at which the set rate is 1/tau0
param eta_r = 2.13 1/V, transcribed         # steepness of the reset rate
param Vr = -1.57 V, transcribed             # voltage at which the reset rate is 1/tau0
param gam = 0, transcribed, typical 0.3     # exponent of the snapforward; its sign has no effect
param tau0 = 1 s, transcribed               # time scale of both rates
state x = 0                                 # conducting fraction

# The published series resistance of 1 Ohm is the override R_s=1.
x_inf = v >= 0
x_speed = exp(min(if(v >= 0, eta_s*(v - Vs), eta_r*max(x, 1e-12)^abs(gam)*(Vr - v)), 60))/tau0
x_min = 0
x_max = 1
A = A_off + (A_on - A_off)*x
I = (I0_off + (I0_on - I0_off)*x)*(expm1(beta*A*v) - expm1((beta - 1)*A*v))
