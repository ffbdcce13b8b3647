summary volatile colloid with two onset voltages
source a phenomenological model for Fortulan et al. 2024, who give no equations
input v V
output I A
terminals two-terminal
symmetric
typical 5 V, 3 s, 3 mA

param k = 0.2 1/(V s), assumed   # growth rate
param tau = 5 s, assumed         # decay time
param V_p = 3.5 V, published     # positive onset
param V_n = -3.7 V, published    # negative onset
param n = 0.1 V, assumed         # width of the onsets
param G_off = 1e-4 S, assumed    # conductance at rest
param G_on = 1e-3 S, assumed     # conductance when excited
state x = 0                      # excited fraction

growth = k*n*(softplus((v - V_p)/n) + softplus((V_n - v)/n))
x_speed = growth + 1/tau
x_inf = growth/x_speed
I = (G_off + (G_on - G_off)*x)*v
time_step = 0.003/(k + 1/tau)
