"""The owners and names that several sections mend."""

TENSOR = "torch:Tensor"
F = "torch:nn.functional"
# As a function and as a method.
EITHER = "torch:{,Tensor}"
BOXES = "torchvision:{ops,ops.boxes}"
