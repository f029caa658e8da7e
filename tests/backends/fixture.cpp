#include "tests/backends/fixture.hpp"

#include "host/cpu/cpu_backend.hpp"
#include "host/devices/cuda_module.hpp"
#include "tests/emulator/emulator.hpp"

namespace pirp::testing {
namespace {

std::unique_ptr<Backend> make_cuda_backend(const Target& target) {
  if (target.kind == Target::kGpu) return cuda_module().make_backend(2);
#ifdef PIRP_EMULATED_CUDA
  emulator::set_seed(target.seed);
  return pirp_cuda_module_4()->make_backend(2);
#else
  throw NoCard("the emulator needs the CUDA toolkit's headers");
#endif
}

std::vector<long double> plain_mixture(const Dense& p, std::span<const double> weights,
                                       const std::vector<std::int32_t>& groups) {
  const Index group_count = groups.empty() ? 0 : *std::max_element(groups.begin(), groups.end()) + 1;
  std::vector<long double> mass(p.columns + (group_count > 1 ? group_count : 0));
  for (Index y = 0; y < p.columns; ++y) {
    for (Index i = 0; i < p.rows; ++i) mass[y] += static_cast<long double>(weights[i]) * p(i, y);
    if (group_count > 1) mass[p.columns + groups[y]] += mass[y];
  }
  return mass;
}

void expect_products(HessianOperator& hessian, const Dense& p, const Mixture& mixture,
                     const std::vector<std::int32_t>& groups) {
  std::vector<double> vector(p.rows), found(p.rows);
  for (Index i = 0; i < p.rows; ++i)
    vector[i] = std::sin(static_cast<double>(i + 1)) / static_cast<double>(p.rows);
  const std::vector<long double> mixed = plain_mixture(p, vector, groups);
  std::vector<long double> product(p.rows), diagonal(p.rows);
  for (Index i = 0; i < p.rows; ++i) {
    const Dense row{1, p.columns, {&p.values[i * p.columns], &p.values[i * p.columns] + p.columns}};
    const std::vector<long double> cells = plain_mixture(row, std::vector{1.0}, groups);
    for (Index y = 0; y < std::ssize(cells); ++y) {
      const long double ratio = (y < p.columns ? cells[y] : -cells[y]) / mixture.mass[y];
      product[i] += ratio * mixed[y];
      diagonal[i] += ratio * cells[y];
    }
  }
  hessian.multiply(vector, found);
  EXPECT_TRUE(all_near(found, product, 1e-10, 1e-10)) << "a product with K";
  hessian.diagonal(found);
  EXPECT_TRUE(all_near(found, diagonal, 1e-10, 1e-10)) << "K's diagonal";
}

}  // namespace

std::unique_ptr<Backend> make_backend(const Target& target, std::string& why_not) {
  if (target.kind == Target::kCpu) return cpu::make_backend(2);
  const Variable sweep("PIRP_CUDA_SWEEP", target.sweep == nullptr ? "" : target.sweep);
  try {
    return make_cuda_backend(target);
  } catch (const NoCard& absent) {
    why_not = absent.what();
    return nullptr;
  }
}

void EachBackend::SetUp() {
  std::string why_not;
  backend_ = make_backend(GetParam(), why_not);
  if (!backend_) GTEST_SKIP() << "cannot run here: " << why_not;
}

void EachBackend::expect_channel(Channel& channel, const Dense& truth,
                                 const std::vector<std::int32_t>& groups) {
  SCOPED_TRACE(std::to_string(truth.rows) + " x " + std::to_string(truth.columns));
  ASSERT_EQ(channel.shape().rows, truth.rows);
  ASSERT_EQ(channel.shape().outputs, truth.columns);
  std::vector<double> cells(truth.values.size(), -1);
  channel.read(0, truth.rows, cells);
  EXPECT_TRUE(all_near(cells, truth.values, 1e-18, 1e-11)) << "cells";

  std::vector<double> weights = some_prior(truth.rows), found(truth.rows);
  Mixture mixture;
  channel.mix(weights, mixture);
  EXPECT_TRUE(all_near(mixture.mass, plain_mixture(truth, weights, groups), 4e-18, 1e-11)) << "mixture";
  const std::vector<long double> expected = scores(truth, weights, groups);
  channel.score(mixture, found);
  EXPECT_TRUE(all_near(found, expected, 1e-12)) << "scores";

  const std::vector<double> even(truth.rows, 1.0 / static_cast<double>(truth.rows));
  Mixture other;
  channel.mix(even, other);
  std::vector<long double> both = scores(truth, even, groups);
  both.insert(both.end(), expected.begin(), expected.end());
  std::vector<double> product(both.size());
  channel.score_each(std::vector<const Mixture*>{&other, &mixture}, product);
  EXPECT_TRUE(all_near(product, both, 1e-12)) << "scores under two mixtures";

  if (const std::unique_ptr<HessianOperator> hessian = channel.hessian_operator(mixture))
    expect_products(*hessian, truth, mixture, groups);

  // The second sweep scores the prior that one step of Blahut-Arimoto gives.
  Dense stepped{1, truth.rows};
  for (Index i = 0; i < truth.rows; ++i)
    stepped(0, i) = static_cast<double>(weights[i] * std::exp(expected[i]));
  Ascent ascent{.rule = {-1, -1}, .sweep_limit = 2};
  channel.ascend(weights, ascent, always);
  EXPECT_TRUE(all_near(weights, stepped.normalize().values, 0, 1e-11)) << "weights";
  const Bounds true_bounds = bounds(truth, weights, groups);
  EXPECT_NEAR(ascent.lower, true_bounds.lower, 1e-12);
  EXPECT_NEAR(ascent.upper, true_bounds.upper, 1e-12);
}

INSTANTIATE_TEST_SUITE_P(On, EachBackend,
                         ::testing::Values(Target{"cpu", Target::kCpu, 1},
                                           Target{"emulator1", Target::kEmulated, 1},
                                           Target{"emulator2", Target::kEmulated, 2, "32,2,2,4"},
                                           Target{"emulator3", Target::kEmulated, 3, "64,5,3,1"},
                                           Target{"gpu1", Target::kGpu, 1},
                                           Target{"gpu2", Target::kGpu, 2, "32,2,2,4"},
                                           Target{"gpu3", Target::kGpu, 3, "512,4,3,1"}),
                         [](const auto& info) { return info.param.name; });

}  // namespace pirp::testing
