dynode_sources()
dynode_requires(jansson)
