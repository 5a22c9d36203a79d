FROM scratch AS vllm-openai
ARG CUDA_VERSION
ARG BUILD_BASE_IMAGE
ARG torch_cuda_arch_list
LABEL test.cuda=$CUDA_VERSION test.base=$BUILD_BASE_IMAGE test.arch-list=$torch_cuda_arch_list

FROM scratch AS not-the-target
