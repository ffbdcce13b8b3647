summary volatile tungsten-oxide memristor
source Du et al. 2017, with values from a third party's transcription
input v V
output I A
terminals two-terminal
typical 1.3 V, 50 ms, 0.2 mA

param tau = 0.05 s, published         # decay time
param lambda = 1e-3 1/s, assumed      # growth rate (only its unit is assumed)
param eta = 8 1/V, published          # steepness of growth
param alpha = 1e-8 A, published       # Schottky current
param beta = 0.5 1/V, published       # steepness of the Schottky current
param gamma = 1e-5 A, published       # tunnelling current
param delta = 4 1/V, published        # steepness of the tunnelling current
state w = 0                           # conducting fraction of the area

w_inf = lambda*tau*sinh(eta*v)
w_speed = 1/tau
I = (w - 1)*alpha*expm1(-beta*v) + w*gamma*sinh(delta*v)
option clamp=on: w_min = 0
option clamp=on: w_max = 1
option clamp=off                      # as in Mohamed et al. 2024; delivers power where w < 0
time_step = tau/1000
