FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY omethi_site /source/omethi_site
COPY scoring /source/scoring
COPY raters /source/raters
COPY templates /source/templates
COPY static /source/static
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir --constraint /source/constraints.txt torch --index-url "$TORCH_INDEX" \
    && pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,redis]" \
    && useradd --create-home omethi \
    && install --directory --owner=omethi --mode=700 /data

USER omethi
ENV OMETHI_HOME=/data HF_HOME=/data/pretrained
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["omethi"]
CMD ["serve", "--host", "0.0.0.0"]
