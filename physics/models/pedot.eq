summary non-volatile PEDOT:PSS memristor
source a phenomenological model fitted to Riley et al. 2022, who use R_s = 500 Ohm in series
input v V
output I A
terminals two-terminal
typical 5 V, 1 s, 3 mA

param k1 = 0.01 1/s, calibrated               # slow setting rate
param k2 = 3 1/(V2 s), calibrated             # fast setting rate
param k3 = 6 1/(V2 s), calibrated             # resetting rate
param R_H = 15.2e3 Ohm, published             # high resistance
param R_L = 1.31e3 Ohm, published, below R_H  # low resistance
param V_set = 3 V, published                  # onset of setting
param V_reset = -4 V, published               # onset of resetting
param V_w = 0.2 V, assumed                    # width of the onset
param V_f = 4.2 V, assumed                    # onset of fast setting
state x = 0                                   # normalised conductance, from 1/R_H to 1/R_L

set = k2*max(v - V_f, 0)^2 - k1*expm1(max(v - V_set, 0)/-V_w)
reset = -k3*min(v - V_reset, 0)^2
x' = reset*x + if(v - V_set, set, 0)*(1 - x^8)
x_min = 0
x_max = 1
I = (1/R_H + (1/R_L - 1/R_H)*x)*v
time_step = 0.3/(8*k1 + (8*k2 + k3)*V_set^2/9)  # for an overdrive of V_set/3
