#include "host/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/cpu/kernels.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace pirp::cpu::HWY_NAMESPACE {

#include "host/cpu/vectors-inl.hpp"

#include "host/cpu/row_kernels-inl.hpp"

#include "host/cpu/pack-inl.hpp"

#include "host/cpu/bytecode_kernel-inl.hpp"
#include "host/cpu/panel_kernels-inl.hpp"

const Kernels* table() {
  static const Kernels all{hwy::TargetName(HWY_TARGET),
                           summarize,
                           entropy,
                           find_group,
                           logarithms,
                           add_scaled,
                           root_dot,
                           score,
                           mix,
                           pack,
                           tile,
                           factor,
                           substitute,
                           interpret};
  return &all;
}

}  // namespace pirp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirp::cpu {

HWY_EXPORT(table);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace pirp::cpu
#endif
