@echo off
rem Removes Lanesmith. Maps and settings stay.
call "%~dp0install.cmd" --remove
if "%errorlevel%"=="0" pause
