summary organic electrochemical transistor with a p-type channel (Bernards-Malliaras)
source Bernards and Malliaras 2007, Advanced Functional Materials 17, 3538; values from a third party's code
input v V "gate voltage"
output I A "drain current"
terminals transistor
typical 0.6 V, 0.1 s, 25 uA

param G = 1.2e-4 S, transcribed             # conductance of the fully doped channel
param V_p = 1.23 V, transcribed             # pinch-off voltage
param tau_i = 0.1 s, assumed                # ionic charging time
param C = 1e-6 F, assumed                   # gate capacitance
param f = 0.5, assumed, fixed               # fraction of the gate current that the drain carries
param V_off = 0 V, assumed, typical 0.3     # gate offset, which the published model lacks
param V_ds = -0.2 V, assumed, signed        # drain bias, with drain=parameter
state u = 0                                 # voltage across the gate capacitance (V)

option drain=parameter: v_d = V_ds
option drain=input: input v_d V "drain voltage"

# The integral along the channel of its doped fraction, which lies between 0 and 1.
doping(z) = clamp(z, 0, V_p)^2/(2*V_p) + max(z - V_p, 0)
u' = (v - u)/tau_i
overdrive = V_p - V_off - u
I = G*(doping(overdrive + v_d) - doping(overdrive)) - f*C*u'
