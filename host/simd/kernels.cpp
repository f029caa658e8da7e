#include "host/simd/kernels.hpp"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/simd/kernels.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace pirp::simd::HWY_NAMESPACE {

#include "host/simd/vectors-inl.hpp"

#include "host/simd/row_kernels-inl.hpp"

#include "host/simd/pack-inl.hpp"

#include "host/simd/bytecode_kernel-inl.hpp"
#include "host/simd/panel_kernels-inl.hpp"
#include "host/simd/short_run_kernels-inl.hpp"

const Kernels* table() {
  static const Kernels all{hwy::TargetName(HWY_TARGET),
                           summarize,
                           entropy,
                           find_group,
                           logarithms,
                           add_scaled,
                           set_scaled,
                           root_dot,
                           score,
                           mix,
                           trim,
                           pack,
                           tile,
                           factor,
                           substitute,
                           repeat_in_runs,
                           copy_to_runs,
                           summarize_runs,
                           interpret};
  return &all;
}

}  // namespace pirp::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirp::simd {

HWY_EXPORT(table);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace pirp::simd
#endif
