summary mean metastable switch of a self-directed-channel memristor
source Molter and Nugent 2016, after doi 10.1371/journal.pone.0085175; values from Knowm's subcircuit
input v V
output I A
terminals two-terminal
typical 0.5 V, 1 ms, 1 mA

param R_on = 500 Ohm, transcribed, below R_off  # resistance with every switch on
param R_off = 1500 Ohm, transcribed             # resistance with every switch off
param V_on = 0.27 V, transcribed                # barrier for switching on
param V_off = 0.27 V, transcribed               # magnitude of the barrier for switching off
param tau = 1e-4 s, transcribed                 # shortest switching time
param Vt = 0.025723 V, transcribed              # width of the barriers: kT/q at 298.5 K
param phi = 0.8, transcribed, fixed             # fraction of the current in the switches, with diode=on
param a = 0.8e-3 A, transcribed                 # current scale of the diode
param b_f = 4 1/V, transcribed                  # forward steepness of the diode
param b_r = 4 1/V, transcribed                  # reverse steepness of the diode
state x = 0                                     # fraction of the switches that are on

up = sigmoid((v - V_on)/Vt)
down = sigmoid((-V_off - v)/Vt)
x_speed = (up + down)/tau
x_inf = up/(up + down + 1e-30)
x_min = 0
x_max = 1
switches = v*(x/R_on + (1 - x)/R_off)
option diode=off: I = switches
option diode=on: I = phi*switches + (1 - phi)*a*(expm1(b_f*v) - expm1(-b_r*v))
