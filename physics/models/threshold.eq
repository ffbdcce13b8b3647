summary non-volatile memristor with a threshold and hard limits
source Konkoli and Wendin 2013
input v V
output I A
terminals two-terminal
typical 2 V, 30 ms, 1 mA

param R_min = 675 Ohm, published, below R_max     # lowest resistance
param R_max = 10e3 Ohm, published                 # highest resistance
param alpha = 146e3 Ohm/(V s), published, signed  # drift below the threshold
param beta = 146e3 Ohm/(V s), published, signed   # drift above the threshold
param V_T = 4 V, published                        # threshold
state x = 1                                       # normalised resistance, from R_min to R_max

span = R_max - R_min
x' = beta/span*v + (alpha - beta)/span*min(max(v, -V_T), V_T)
x_min = 0
x_max = 1
I = v/(R_min + span*x)
time_step = span/(max(abs(alpha), abs(beta))*V_T)/25
