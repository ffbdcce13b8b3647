summary lipid bilayer with electrowetting and electrocompression
source Mohamed et al. 2024
input v V
output C F
terminals two-terminal
symmetric
typical 0.2 V, 0.3 s, 15 pF
report V_pull V "pulls in where |v + v_phi| stays above"
warning the membrane has pulled in, and is held at half its thickness

param k_ew = 2.02 N/m2, published, scaling 2 0 -0.5         # stiffness against widening
param k_ec = 2.33e5 N/m, published, scaling 2 0 1           # stiffness against thinning
param zeta_ew = 0.606 N s/m2, calibrated, scaling 2 1 -0.5  # damping of widening
param zeta_ec = 1.864e5 N s/m, calibrated, scaling 2 1 1    # damping of thinning
param R0 = 50e-6 m, published, scaling 0 0 0.5              # radius at 0 V
param W0 = 12e-9 m, calibrated, fixed                       # thickness at 0 V
param v_phi = 0 V, published, typical 0.05                  # internal offset
param a = 1, assumed, fixed                                 # shape factor of the patch
param eps = 2.2, assumed, fixed                             # relative permittivity
state r = 1, rest                                           # radius over R0
state w = 1, rest                                           # thickness over W0

e = a*eps*8.8541878128e-12
C0 = e*pi*R0^2/W0
u = v + v_phi
thinning = 1/w
r' = e/(2*W0*R0*zeta_ew)*u^2*thinning - k_ew/zeta_ew*(r - 1)
w' = k_ec/zeta_ec*(1 - w) - C0/(2*W0^2*zeta_ec)*u^2*(r*thinning)^2
r_min = 0
w_min = 0.5
C = C0*r^2*thinning
Q = C*u

# In a steady state r = 1 + wetting u^2/w and 1 - w = pressure (u r/w)^2. The membrane pulls in at
# the thickness w_p, where the voltage that holds it has its maximum.
wetting = e/(2*k_ew*W0*R0)
pressure = C0/(2*k_ec*W0^2)
solve w_p in [2/3, 0.8]: w_p*(4 - 5*w_p)^3 = 4*pressure/wetting*(1 - w_p)*(3*w_p - 2)
V_pull = sqrt(w_p*(3*w_p - 2)/(4 - 5*w_p)/wetting)
time_step = min(zeta_ew/k_ew, zeta_ec/k_ec)/if(V_pull > 0.34, 12, 30)  # the paper's peak is 338 mV

option preset=smooth
option preset=fourfold: param R0 = 95e-6 m, calibrated
option preset=fourfold: param W0 = 5.7e-9 m, calibrated
option output=capacitance
option output=current: output I A
option output=current: I = Q'

# The percentages of DoPhPC in the driven and in the grounded droplet.
option lipids=0-0: param v_phi = 0 V, published
option lipids=0-20: param v_phi = 0.0276 V, published
option lipids=0-40: param v_phi = 0.0552 V, published
option lipids=0-60: param v_phi = 0.0828 V, published
option lipids=0-80: param v_phi = 0.1104 V, published
option lipids=0-100: param v_phi = 0.138 V, published
option lipids=20-0: param v_phi = -0.0276 V, published
option lipids=40-0: param v_phi = -0.0552 V, published
option lipids=60-0: param v_phi = -0.0828 V, published
option lipids=80-0: param v_phi = -0.1104 V, published
option lipids=100-0: param v_phi = -0.138 V, published
option lipids=100-100: param v_phi = 0 V, published
