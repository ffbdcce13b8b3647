summary volatile ion-channel memristor
source equations of Armendarez et al. 2024
input v V
output I A
terminals two-terminal
symmetric
typical 0.15 V, 20 ms, 0.2 uA

param tau0 = 1e-3 s, assumed                      # time constant at 0 V
param v_tau = 0.045 V, assumed                    # voltage per e-fold increase of the time constant
param v_e = 4.34e-3 V, calibrated                 # voltage per e-fold increase of the pore density
param N0 = 0.01 1/m2, calibrated, scaling -1 0 1  # pore density at 0 V
param g_u = 30e-12 S, calibrated, fixed           # conductance of one pore
param A0 = 1e-8 m2, assumed, fixed                # area of the membrane
state n = 0                                       # open pores beyond those at rest, A0 (N - N0)

n_inf = A0*N0*expm1(abs(v)/v_e)
n_speed = exp(abs(v)/-v_tau)/tau0
I = g_u*(A0*N0 + n)*v
time_step = tau0/50
