// A card that fails or lies, at each point of a command in turn.
#ifdef PIRP_EMULATED_CUDA

#include "pirp/devices.hpp"
#include "tests/backends/emulated.hpp"

namespace pirp::testing {
namespace {

using emulator::Fault;
using ::testing::Contains;
using ::testing::HasSubstr;

struct Command {
  std::string name;
  std::function<Report(const Options&)> run;
};

void PrintTo(const Command& command, std::ostream* out) { *out << command.name; }

Command of_model(const std::string& name, const std::string& text) {
  return {name, [=](const Options& options) { return solve(Model::from_text(text), options); }};
}

Command of_matrices(const std::string& name, const std::vector<Dense>& channels,
                    CapacityOptions settings = {}) {
  return {name, [=](const Options& options) mutable {
            std::vector<Matrix> matrices(channels.size());
            std::ranges::transform(channels, matrices.begin(), &Dense::matrix);
            settings.device = options.device;
            return capacity(matrices, settings);
          }};
}

const Command kCommands[] = {
    of_model("grid",
             "maximize = 'I(p; t)'\nparameters.p = { range = [0, 1], points = 15 }\n"
             "statistics.t = 'binomial(4, p)'"),
    of_model("sums",
             "maximize = 'I(p; t)'\nn = 3\nparameters.p = { values = [0.1, 0.4, 0.9] }\n"
             "observations.x = 'binomial(2, p)'\nstatistics.t = 'sum(x^2)'"),
    of_matrices("batch", {dirichlet(3, 4, 1, 1), dirichlet(2, 5, 1, 2)}),
    of_matrices("groups", {dirichlet(4, 6, 0.5, 3)}, {.groups = {0, 0, 0, 1, 1, 1}}),
    of_matrices("budgets", {dirichlet(4, 3, 0.5, 4)}, {.costs = {{{0, 1, 2, 3}, {0, 0.5}}}}),
    of_matrices("textbook", {dirichlet(2, 3, 0.5, 5)},
                {{.tolerance = 1e-3, .method = Method::kBlahutArimoto}}),
};

class Faulty : public Emulated, public ::testing::WithParamInterface<Command> {
 protected:
  /// Runs the command with the fault at points spread over the count that a sound run reaches, or under
  /// PIRP_EVERY_FAULT at each of them. Returns how often `auto` fell back and `cuda` failed.
  long with_each_fault(Fault::Kind kind, bool lasting, long emulator::Counts::*count) {
    const long most_trials = std::getenv("PIRP_EVERY_FAULT") != nullptr ? 1'000'000 : 16;
    run({}, Device::kAuto);
    const long last = emulator::counts().*count;
    long fallbacks = 0, failures = 0;
    for (long at = 1; at <= last; at += 1 + last / most_trials) {
      SCOPED_TRACE(at);
      const Report found = run({kind, at, lasting}, Device::kAuto);
      expect_right(found);
      const bool fell_back = std::ranges::any_of(found.results, [](const Result& result) {
        return !result.notes.empty() && result.notes.back().starts_with("The CPU took over");
      });
      fallbacks += fell_back ? 1 : 0;
      try {
        expect_right(run({kind, at, lasting}, Device::kCuda));
      } catch (const BackendError&) {
        ++failures;
      }
    }
    return std::min(fallbacks, failures);
  }

  Report run(const Fault& fault, Device device) {
    emulator::fault() = fault;
    emulator::counts() = {};
    return GetParam().run({.device = device});
  }

  void expect_right(const Report& found) const {
    ASSERT_EQ(found.results.size(), truth_.results.size());
    for (std::size_t k = 0; k < found.results.size(); ++k) {
      EXPECT_TRUE(found.results[k].converged());
      EXPECT_LE(found.results[k].lower, truth_.results[k].upper + 1e-13);
      EXPECT_GE(found.results[k].upper, truth_.results[k].lower - 1e-13);
    }
  }

  Variable always_try_the_card_{"PIRP_CUDA_GAIN", "0"};
  Report truth_ = GetParam().run(kOnCpu);
};

TEST_P(Faulty, ASoundCardGivesTheResultAndIsNamed) {
  const Report found = run({}, Device::kAuto);
  expect_right(found);
  EXPECT_EQ(found.device, "cuda-emulated");
}

TEST_P(Faulty, AutoSurvivesAnyCallFailing) {
  EXPECT_GT(with_each_fault(Fault::kError, true, &emulator::Counts::calls), 8);
}

TEST_P(Faulty, AutoSurvivesAnyAllocationFailing) {
  EXPECT_GT(with_each_fault(Fault::kFull, false, &emulator::Counts::allocations), 3);
}

TEST_P(Faulty, NoWrongValueIsCertified) {
  EXPECT_GT(with_each_fault(Fault::kZero, false, &emulator::Counts::copies), 0);
  EXPECT_GT(with_each_fault(Fault::kSkew, false, &emulator::Counts::copies), 0);
  EXPECT_GT(with_each_fault(Fault::kNan, false, &emulator::Counts::copies), 0);
  EXPECT_GT(with_each_fault(Fault::kSkew, true, &emulator::Counts::copies), 0);
}

INSTANTIATE_TEST_SUITE_P(On, Faulty, ::testing::ValuesIn(kCommands),
                         [](const auto& info) { return info.param.name; });

TEST_F(Emulated, TheCpuGoesOnFromTheCardsBestPrior) {
  const Variable always_try_the_card("PIRP_CUDA_GAIN", "0");
  const Model model = binomial_grid(60, 201);
  // Bursts of sweeps are sized by the clock, so copies are counted from the last step on.
  Index steps = 0, copies_before = 0;
  const auto count = [&](const Iteration&) {
    ++steps;
    copies_before = emulator::counts().copies;
  };
  const Result afresh = solve(model, {.on_iteration = count}).results[0];
  const Index copies_after = emulator::counts().copies - copies_before;
  const auto spoil_the_audit = [&](const Iteration&) {
    if (--steps == 0) emulator::fault() = {Fault::kSkew, emulator::counts().copies + copies_after};
  };
  const Report report = solve(model, {.on_iteration = spoil_the_audit});
  EXPECT_EQ(report.device, "cpu");
  EXPECT_THAT(report.results[0].notes, Contains(HasSubstr("and the CPU gives")));
  EXPECT_EQ(report.results[0].sweeps, 1);
  EXPECT_NEAR(report.results[0].lower, afresh.lower, 1e-14);
}

TEST_F(Emulated, DevicesTriesTheCardAndSaysWhyItFails) {
  EXPECT_TRUE(devices().back().available);
  EXPECT_GT(emulator::counts().launches, 10);
  emulator::counts() = {};
  emulator::fault() = {Fault::kSkew, 1, true};
  const DeviceStatus lying = devices().back();
  EXPECT_TRUE(lying.present);
  EXPECT_FALSE(lying.available);
  EXPECT_THAT(lying.detail, HasSubstr("the GPU failed: it gave"));
}

}  // namespace
}  // namespace pirp::testing

#endif
