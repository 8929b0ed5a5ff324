-- Each rank's five kernel types with the most device time
SELECT type.value AS op_type,
       count(*) AS calls,
       sum(task.endNs - task.startNs) / 1e3 AS total_us
FROM COMPUTE_TASK_INFO AS kernel
JOIN TASK AS task USING (globalTaskId)
JOIN STRING_IDS AS type ON type.id = kernel.opType
GROUP BY op_type
ORDER BY total_us DESC
LIMIT 5;
