# Build it in a folder that holds classify_static and model.ovt.
FROM scratch
COPY classify_static model.ovt /
ENTRYPOINT ["/classify_static", "/model.ovt"]
