dynode_sources()
