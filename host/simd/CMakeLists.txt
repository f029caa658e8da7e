find_package(hwy REQUIRED)
pirp_add_part(pirp_simd LIBRARIES hwy::hwy)
# The kernels keep vectors in arrays, which scalable vectors forbid; 128-bit x86 is not worth its compile time.
target_compile_definitions(pirp_simd PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
