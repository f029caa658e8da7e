pirp_add_part(pirp_expr USES pirp_numerics pirp_simd)
