dynode_sources()
file(GLOB models CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} models/*.eq)
dynode_embed(${models})
