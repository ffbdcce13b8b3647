summary solid-electrolyte transistor with hopping ions and slow traps
source a phenomenological model of the device of Gaurav et al. 2025, not their equations
input v V "gate voltage"
output I A "drain current"
terminals transistor
typical 3 V, 1 s, 0.1 mA

param r = 1 V/s, assumed                # hopping rate
param V0 = 1.5 V, assumed               # voltage scale of hopping
param kappa = 0.25, calibrated          # screening by the ions
param tau_x = 3 s, calibrated           # back-diffusion time
param tau_s = 60 s, calibrated          # trapping time
param g = 0.5, assumed                  # trapped fraction
param V_th = 0.5 V, assumed, signed     # threshold
param n = 0.2 V, assumed                # width of the turn-on
param V_ds = 0.5 V, assumed             # drain bias
param K = 4.5e-5 A/V2, assumed, signed  # transconductance factor
state x = 0                             # ionic charge over the oxide capacitance (V)
state s = 0                             # trapped charge over the oxide capacitance (V)

x' = r*sinh((v - kappa*x)/V0) - x/tau_x
s' = (g*x - s)/tau_s
z = v + x + s - V_th
I = K*n^2/2*(softplus(z/n)^2 - softplus((z - V_ds)/n)^2)
time_step = 0.21/(cosh(3)*r*kappa/V0 + 1/tau_x + 1/tau_s)  # for the hopping rate at 3 V0
