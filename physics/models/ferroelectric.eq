summary ferroelectric capacitor with nucleation-limited switching in four domains
source a deterministic form, not itself published, of Alessandri et al. 2019; values from Scalable-FeFET
input v V
output I A
terminals two-terminal
symmetric
typical 3 V, 20 us, 1 mA

param P_r = 0.2272 C/m2, transcribed              # remanent polarisation
param tau0 = 446e-9 s, transcribed                # switching time at an infinite field
param E_a = 1.816e8 V/m, calibrated               # geometric mean of the activation fields
param n = 4.24, transcribed                       # exponent of the field
param spread = 1, calibrated                      # of log E_a; 1 gives the source's distribution
param eps_r = 24, assumed, scaling -1 1 1         # relative permittivity of the background
param V_bi = 0 V, assumed, typical 0.2            # built-in voltage (imprint)
param G = 1e-9 S, assumed, typical 1e-5           # leakage conductance
param area = 1e-8 m2, assumed, fixed              # area of the electrodes
param d = 10e-9 m, assumed, fixed                 # thickness
state y1 = -1                                     # polarisation of the softest domain over P_r
state y2 = -1                                     # the same for the second domain
state y3 = -1                                     # the same for the third domain
state y4 = -1                                     # the same for the hardest domain

u = v - V_bi
field_ratio = E_a*d/max(abs(u), 1e-3*E_a*d)
rate(ratio) = exp(-min(ratio^(spread*n)*field_ratio^n, 200))/tau0
y1_speed = rate(0.815)
y2_speed = rate(0.942)
y3_speed = rate(1.052)
y4_speed = rate(1.239)
y1_inf = sign(u)
y2_inf = sign(u)
y3_inf = sign(u)
y4_inf = sign(u)
y1_min = -1
y2_min = -1
y3_min = -1
y4_min = -1
y1_max = 1
y2_max = 1
y3_max = 1
y4_max = 1
Q = area*P_r/4*(y1 + y2 + y3 + y4) + area*8.8541878128e-12*eps_r/d*v
I = Q' + G*v
