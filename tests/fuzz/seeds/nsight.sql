CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'ncclKernel_AllReduce'), (3, 'cudaLaunchKernel');
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, globalPid, correlationId, shortName);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100, 400, 0, 7, 16777216, 5, 1), (300, 700, 1, 8, 16777216, 6, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 20, 16777217, 5, 3);
CREATE TABLE NVTX_EVENTS (start, end, globalTid, eventType, text, textId);
INSERT INTO NVTX_EVENTS VALUES (0, 900, 16777217, 59, 'step', NULL);
