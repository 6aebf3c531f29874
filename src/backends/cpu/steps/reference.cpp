#include "backends/cpu/steps/lowering.h"
#include "tensor/access.h"

namespace netlift::cpu {
namespace {

// Reference code takes Tensor handles. Making one allocates, so they are made with the launch, and
// each run points them at the buffers.
struct RunReference {
  static void point(std::vector<Tensor>& views, const std::vector<Value>& values,
                    const Buffers& buffers) {
    for (std::size_t index = 0; index < views.size(); ++index) {
      if (views[index]) TensorAccess::repoint(views[index], buffers.of<void>(values[index]));
    }
  }

  void run(const Buffers& buffers) const {
    point(inputs, node.inputs, buffers);
    point(outputs, node.outputs, buffers);
    node.op.run(inputs, outputs);
  }

  const Node& node;
  mutable std::vector<Tensor> inputs;
  mutable std::vector<Tensor> outputs;
};

std::vector<Tensor> views_of(const std::vector<Value>& values, const Shapes& shapes) {
  static std::byte nowhere;
  std::vector<Tensor> views;
  views.reserve(values.size());
  for (const Value value : values) {
    views.push_back(value ? Tensor::view(shapes.fact(value).dtype, shapes[value], &nowhere)
                          : Tensor());
  }
  return views;
}

}  // namespace

std::optional<Launch> launch_reference(const Step& step, const Shapes& shapes,
                                       const kernels::Target& /*target*/) {
  const Node& node = step.node();
  std::vector<const Fact*> facts;
  for (const Value input : node.inputs) facts.push_back(input ? &shapes.fact(input) : nullptr);
  const Sizes& output = shapes[step.output()];
  Launch launch(RunReference{node, views_of(node.inputs, shapes), views_of(node.outputs, shapes)});
  launch.sizes = {{Extent::inputs, step.input() ? shapes.size(step.input()) : 0},
                  {Extent::outputs, shapes.size(step.output())},
                  {Extent::last, output.empty() ? 1 : output.back()},
                  {Extent::macs, node.op.macs(Facts(facts), output).number()}};
  return launch;
}

Step reference_step(const Node& node) {
  return checking_step(Kernel::reference, node, launch_reference);
}

}  // namespace netlift::cpu
