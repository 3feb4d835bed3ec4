@echo off
rem Installs or upgrades Lanesmith for this user. Double-click it; --help lists the options.
setlocal
title Lanesmith setup
if not exist "%~dp0..\run.py" goto not_extracted

call :find_python
if defined PYTHON goto set_up
echo Lanesmith needs a Python from 3.11 to 3.14. Installing one for this user only...
winget install --exact --id Python.Python.3.13 --source winget --scope user --architecture x64 --accept-package-agreements --accept-source-agreements --override "/passive InstallAllUsers=0 Include_launcher=0 PrependPath=0"
call :find_python
if defined PYTHON goto set_up
echo Python could not be installed. Get it from https://www.python.org/downloads/ and run this again.
goto failed

:set_up
%PYTHON% "%~dp0..\run.py" setup %*
if not "%errorlevel%"=="0" goto failed
exit /b 0

:not_extracted
echo Extract the whole download first, then run installer\install.cmd from there.

:failed
rem Keep the window open, so that the reason can be read.
pause
exit /b 1

:find_python
set "PYTHON="
for %%V in (3.13 3.12 3.11 3.14) do if not defined PYTHON call :try py -%%V
if not defined PYTHON call :try python
for %%V in (313 312 311 314) do if not defined PYTHON call :try "%LOCALAPPDATA%\Programs\Python\Python%%V\python.exe"
exit /b 0

:try
%* -I "%~dp0lanesmith_installer\pythons.py" --to-install <nul >nul 2>nul
if "%errorlevel%"=="0" set PYTHON=%*
exit /b 0
