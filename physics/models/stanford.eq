summary filamentary RRAM with one gap and Joule heating (Stanford-PKU, version 1)
source Jiang and Wong 2014, doi 10.4231/D37H1DN48; values from MemTorch
input v V
output I A
terminals two-terminal
typical 1.5 V, 1 us, 10 mA

param I0 = 1e-3 A, transcribed                       # current scale
param g0 = 0.25e-9 m, transcribed                    # gap per e-fold decrease of the current
param V0 = 0.25 V, transcribed                       # voltage scale of the current
param vel0 = 10 m/s, transcribed                     # attempt velocity
param Ea = 0.6 eV, transcribed, fixed                # activation energy
param gam0 = 16, transcribed, scaling -1 0 0         # field enhancement at zero gap
param beta = 0.8, transcribed, scaling -1 0 0        # loss of enhancement per cubic nanometre
param F_min = 1.4e9 V/m, transcribed, scaling 0 0 0  # field below which the gap is constant
param R_th = 2.1e3 K/W, transcribed                  # thermal resistance
param T0 = 298 K, transcribed, fixed                 # ambient temperature
param a0 = 0.25e-9 m, transcribed, fixed             # hopping distance
param t_ox = 12e-9 m, transcribed, fixed             # oxide thickness
param gap_min = 0.2e-9 m, transcribed, fixed         # smallest gap
param gap_max = 1.7e-9 m, transcribed, fixed         # largest gap
state g = 1.7                                        # gap (nm)

I = I0*exp(-1e-9/g0*g)*sinh(v/V0)
Vt = 8.617333262e-5*(T0 + R_th*abs(v*I))
field = (gam0 - beta*g^3)*abs(v)/t_ox
# The published rate jumps at F_min, where a solver would chatter. Here it starts over 1 % of F_min.
onset = clamp(100*(field/F_min - 1), 0, 1)
g' = -1e9*vel0*onset*exp(-Ea/Vt)*sinh(sign(v)*clamp(field*a0/Vt, 0, 80))
g_min = 1e9*gap_min
g_max = 1e9*gap_max
