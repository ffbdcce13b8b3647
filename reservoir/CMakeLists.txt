dynode_sources()
dynode_embed(reservoir/export/api.inc reservoir/export/array.inc reservoir/export/quantize.inc
             reservoir/export/testbench.inc)
