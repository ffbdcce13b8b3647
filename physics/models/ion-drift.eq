summary linear ion drift with a window function
source Strukov et al. 2008, Nature 453, 80; windows of Joglekar and Wolf 2009 and Biolek et al. 2009
input v V
output I A
terminals two-terminal
typical 1 V, 0.3 s, 0.2 mA

param R_on = 100 Ohm, transcribed, below R_off  # resistance when fully doped
param R_off = 16e3 Ohm, transcribed             # resistance when undoped
param mu = 1e-14 m2/(V s), transcribed          # mobility of the dopants
param D = 10e-9 m, transcribed, fixed           # thickness; only mu/D^2 acts
param p = 1, transcribed, fixed                 # half the exponent of the window
state x = 0.314465                              # doped fraction; this value gives 11 kOhm

I = v/(R_on*x + R_off*(1 - x))
option window=biolek: window = 1 - if(v > 0, x, 1 - x)^(2*p)
option window=joglekar: window = 1 - abs(2*x - 1)^(2*p)  # x never leaves 0 or 1
x' = mu*R_on/D^2*I*window
x_min = 0
x_max = 1
