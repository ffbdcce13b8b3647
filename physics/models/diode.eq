summary junction diode with depletion and diffusion charge (SPICE level 1), without breakdown
source the SPICE diode as ngspice implements it; values from NXP's 1N4148 model
input v V
output I A
terminals two-terminal
typical 0.7 V, 10 ns, 6 mA

param Is = 4.352e-9 A, transcribed          # saturation current
param n = 1.906, transcribed, scaling 1 0 0 # emission coefficient
param Cj0 = 0.7048e-12 F, transcribed       # junction capacitance at 0 V
param Vj = 0.869 V, transcribed             # junction potential
param M = 0.03, transcribed, below 1        # grading coefficient
param TT = 3.48e-9 s, transcribed           # transit time
param FC = 0.5, transcribed, fixed          # fraction of Vj above which the capacitance is linear
param T = 300.15 K, assumed, fixed          # temperature

# The model's series resistance is the override R_s=0.6458. The exponential continues linearly
# beyond 40 e-folds, which keeps the iterations of a circuit simulator finite.
z = v/(n*8.617333262e-5*T)
junction = Is*(expm1(min(z, 40)) + exp(40)*max(z - 40, 0))
option charge=on: excess = max(v - FC*Vj, 0)
option charge=on: depletion = Cj0*Vj*(1 - (1 - min(v/Vj, FC))^(1 - M))/(1 - M)
option charge=on: Q = TT*junction + depletion + Cj0*excess*(1 - FC + M*excess/(2*Vj))/(1 - FC)^(1 + M)
option charge=on: I = junction + Q'
option charge=off: I = junction
