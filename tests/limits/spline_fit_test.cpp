#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "host/numerics/spline_fit.hpp"
#include "pirp/error.hpp"

namespace pirp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(DensityTables, FindTheEndsOfATriangleAndRefuseADisc) {
  const auto flat = [](const Coordinates& at) { return std::vector<double>(at[0].second.size(), 2); };
  Domain domain{{{0, 2}, {0, 2}}, {[](std::span<const double> x) { return x[0] + x[1] - 1; }}};
  const auto table = fit_spline({"a", "b"}, domain, flat);
  EXPECT_THAT(table.axes[0].upper, testing::Contains(ElementsAre(1)));
  EXPECT_THAT(table.axes[1].upper, testing::Contains(ElementsAre(1, -1)));
  EXPECT_THAT(table.log_density, testing::Each(testing::DoubleNear(std::numbers::ln2, 1e-12)));

  domain.cuts = {[](std::span<const double> x) { return std::hypot(x[0], x[1]) - 1; }};
  EXPECT_THAT([&] { fit_spline({"a", "b"}, domain, flat); }, ThrowsMessage<InputError>(HasSubstr("curved")));
}

}  // namespace
}  // namespace pirp
