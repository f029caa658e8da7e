#include <iostream>
#include <pirp/pirp.hpp>

int main() {
  const double cells[] = {1.0, 0.0, 0.5, 0.5};
  const pirp::Matrix channel{{.rows = 2, .columns = 2, .values = cells}};
  const pirp::Report report = pirp::capacity(channel, {{.tolerance = 1e-9}});
  std::cout << report.results[0].lower << " nats\n" << pirp::to_text(report);
}
