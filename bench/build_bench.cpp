// Building a model's channel, with its rows' entropies. build_peers.py times scipy.stats on the same cells.
#include "bench/backends.hpp"

namespace pirp::bench {
namespace {

void add(const char* name, const std::string& toml) {
  on_each_backend("build", name, [=](::benchmark::State& state, Backend& backend) {
    const GridChannel channel(toml);
    Shape shape = channel.build(backend)->shape();
    for ([[maybe_unused]] auto iteration : state) shape = channel.build(backend)->shape();
    state.SetItemsProcessed(state.iterations() * shape.rows * shape.outputs);
    state.counters["rows"] = static_cast<double>(shape.rows);
    state.counters["outputs"] = static_cast<double>(shape.outputs);
    state.counters["stored_bytes"] = static_cast<double>(shape.bytes);
  });
}

[[maybe_unused]] const bool registered = [] {
  add("binomial-100", on_unit_grid("I(p; t)", 1001, "t = 'binomial(100, p)'"));
  add("binomial-1000", on_unit_grid("I(p; t)", 4001, "t = 'binomial(1000, p)'"));
  add("binomial-10000", on_unit_grid("I(p; t)", 10'001, "t = 'binomial(10000, p)'"));
  add("normal", on_unit_grid("I(p; t)", 10'001, "t = 'normal(20 * p, 1)'"));
  add("side-info", on_unit_grid("I(p; t | s)", 2001, "t = 'binomial(200, p)'\ns = 'binomial(5, p)'"));
  add("trinomial", R"toml(
    maximize = "I(a, b; t)"
    where = "a + b <= 1"
    parameters.a = { range = [0, 1], points = 101 }
    parameters.b = { range = [0, 1], points = 101 }
    statistics.t = "multinomial(30, a, b, 1 - a - b)")toml");
  return true;
}();

}  // namespace
}  // namespace pirp::bench
