dynode_sources()
dynode_requires_library(amd)
dynode_requires_library(ldl)
