summary non-volatile memristor with thresholds and a sinh current
source Yakopcic et al. 2011, IEEE Electron Device Letters 32(10); values from the author's subcircuit
input v V
output I A
terminals two-terminal
typical 0.45 V, 0.5 ms, 4 mA

param a1 = 0.17 A, transcribed             # current scale for v >= 0
param a2 = 0.17 A, transcribed             # current scale for v < 0
param b = 0.05 1/V, transcribed            # curvature of the current
param Vp = 0.16 V, transcribed             # positive threshold
param Vn = 0.15 V, transcribed             # magnitude of the negative threshold
param Ap = 4000 1/s, transcribed           # rate above Vp
param An = 4000 1/s, transcribed           # rate below -Vn
param xp = 0.3, transcribed, below 1       # state above which growth slows
param xn = 0.5, transcribed, below 1       # 1 - the state below which decay slows
param alpha_p = 1, transcribed             # steepness of the upper window
param alpha_n = 5, transcribed             # steepness of the lower window
state x = 0.11                             # normalised conductance

# The published rates take the exponential of a voltage in volts.
growth = Ap*max(exp(v) - exp(Vp), 0)*if(x > xp, exp(alpha_p*(xp - x))*(1 - x)/(1 - xp), 1)
decay = An*max(exp(-v) - exp(Vn), 0)*if(x > 1 - xn, 1, exp(alpha_n*(x + xn - 1))*x/(1 - xn))
x' = growth - decay
x_min = 0
x_max = 1
I = if(v < 0, a2, a1)*x*sinh(b*v)
