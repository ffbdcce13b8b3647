summary non-volatile memristor with voltage thresholds and power-law rates (VTEAM)
source Kvatinsky et al. 2015, IEEE TCAS-II, doi 10.1109/TCSII.2015.2433536; values from MemTorch
input v V
output I A
terminals two-terminal
typical 0.25 V, 1 us, 5 mA

param k_off = 5e-4 m/s, transcribed                # drift at twice v_off
param k_on = -10 m/s, transcribed                  # drift at twice v_on
param v_off = 0.02 V, transcribed                  # threshold for raising the resistance
param v_on = -0.2 V, transcribed                   # threshold for lowering the resistance
param a_off = 1, transcribed                       # exponent above v_off
param a_on = 3, transcribed                        # exponent below v_on
param R_on = 50 Ohm, transcribed, below R_off      # resistance at x = 0
param R_off = 1e3 Ohm, transcribed                 # resistance at x = 1
param D = 3e-9 m, transcribed, fixed               # thickness; only k/D acts
state x = 1                                        # width w over D

x' = k_off/D*(v/v_off - 1)^a_off + k_on/D*(v/v_on - 1)^a_on
x_min = 0
x_max = 1
I = v/(R_on + (R_off - R_on)*x)
