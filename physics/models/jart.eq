summary valence-change memory cell with a Schottky contact and Joule heating (JART VCM v1b)
source Bengel et al. 2020, IEEE TCAS-I 67(12), 4618; values from the JART-TUD implementation
input v V
output I A
terminals two-terminal
typical 1.5 V, 0.1 s, 0.8 mA

param r = 45e-9 m, transcribed, scaling 0 0 0.5           # radius of the filament
param l_c = 3e-9 m, transcribed, fixed                    # length of the cell
param l_d = 0.4e-9 m, transcribed, below l_c              # length of the disc
param N_min = 8e23 1/m3, transcribed, below N_max         # lowest vacancy density of the disc
param N_max = 2e27 1/m3, transcribed                      # highest vacancy density of the disc
param N_p = 2e27 1/m3, transcribed, fixed                 # vacancy density of the plug
param mu = 4e-6 m2/(V s), transcribed, scaling 0 0 0      # electron mobility
param a = 0.25e-9 m, transcribed, fixed                   # hopping distance
param nu = 2e13 Hz, transcribed                           # attempt frequency
param dW = 1.35 eV, transcribed, scaling 0 0 0            # hopping barrier
param phi0 = 0.18 V, transcribed, scaling 0 0 0           # Schottky barrier without lowering
param phi_n = 0.1 V, transcribed, fixed                   # conduction band edge above the Fermi level
param eps = 17, transcribed, fixed                        # static relative permittivity
param eps_b = 5.5, transcribed, fixed                     # relative permittivity of the barrier lowering
param A_star = 6.01e5 A/(m2 K2), transcribed, fixed       # Richardson constant
param T0 = 293 K, transcribed, fixed                      # ambient temperature
param R_th = 15.72e6 K/W, transcribed                     # thermal resistance during set
param f_reset = 0.27, transcribed                         # factor on R_th during reset
param R_TiOx = 650 Ohm, transcribed                       # resistance of the TiOx layer
param R0 = 719.24 Ohm, transcribed                        # resistance of the lines at T0
param R_thl = 90471 K/W, transcribed                      # thermal resistance of the lines
param alpha = 3.92e-3 1/K, transcribed, fixed             # temperature coefficient of the lines
state x = -4.828314                                       # logarithm of the disc's density over 1e26/m3
set R_s=0

# Densities are in 1e26/m3, and a vacancy has the charge 2 q.
n = exp(x)
area = pi*r^2
resistivity = 1/(2*1.602176634e7*mu)
R_disc = resistivity*l_d/area/n
R_cold = R_disc + resistivity*(l_c - l_d)/area/(1e-26*N_p) + R_TiOx + R0
line_heating(i) = R0*alpha*R_thl*R0*i^2
cell_voltage(i) = v - i*(R_TiOx + R0 + line_heating(i))
temperature(i) = T0 + R_th*if(v > 0, f_reset, 1)*max(i*cell_voltage(i), 0)

# The barrier is lowered by (K (phi0 - phi_n - Vs))^(1/4), with K = 2 q^3 N/(8 pi^2 eps_b^3). The
# published forward current therefore falls between V_peak and phi0 - phi_n, which gives up to three
# solutions. Here it keeps its peak value until it exceeds that again, which selects the lowest one.
K = 2*7.504042/eps_b^3*n
V_peak = phi0 - phi_n - min((K/256)^(1/3), phi0^4/K)
barrier(Vs) = max(phi0 - sqrt(sqrt(K*(phi0 - phi_n - Vs))), 0)
emission(Vs, phi, Vt) = exp(-phi/Vt)*expm1(min(Vs/Vt, 80))
forward(Vs, phi, Vt) = max(emission(min(Vs, V_peak), phi, Vt), emission(Vs, phi0, Vt))
# Thermionic field emission, with W = h/(4 pi) sqrt(2 N/(m_e eps)) in volts and t = tanh(W/Vt).
W = 0.1856638*sqrt(2*n/eps)
reverse(u, phi, Vt, t) = sqrt(pi*W*(u + phi*(1 - t^2)))/Vt*exp(-phi*t/W)*expm1(min(u*(1/Vt - t/W), 80))
density(Vs, phi, Vt) = if(v < 0, -reverse(-Vs, phi, Vt, tanh(W/Vt)), forward(Vs, phi, Vt))
contact(Vs, T) = area*A_star*T^2*density(Vs, barrier(min(Vs, V_peak)), 8.617333262e-5*T)
schottky(i) = contact(v - i*(R_cold + line_heating(i)), temperature(i))
solve I in [0, v/R_cold]: I = schottky(I)

field = if(v > 0, cell_voltage(I)/l_c, I*R_disc/l_d)
c = clamp(2*a/(pi*dW)*field, -0.999, 0.999)
beta = dW/(8.617333262e-5*temperature(I))
hopping = 2*exp(-beta*(sqrt(1 - c^2) + c*asin(c)))*sinh(beta*c*pi/2)
x_min = log(1e-26*N_min)
x_max = log(1e-26*N_max)
window = -expm1(10*if(v > 0, x_min - x, x - x_max))
x' = -(1 + 1e-26*N_p/n)/2*a*nu/l_d*hopping*window
