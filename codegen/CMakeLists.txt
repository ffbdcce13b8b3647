dynode_sources()
dynode_embed(codegen/c_real.inc codegen/c_helpers.inc)
