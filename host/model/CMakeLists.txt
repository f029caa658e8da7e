find_package(tomlplusplus REQUIRED)
pirp_add_part(pirp_model USES pirp_expr LIBRARIES tomlplusplus::tomlplusplus)
# Even without PIRP_UNITY, since these many small files spend most of their compile time on the same headers.
pirp_group_sources(pirp_model)
